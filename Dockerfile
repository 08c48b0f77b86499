FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X main.release=$VERSION" -o /harness ./cmd/harness && mkdir /data

# The server needs no shell and no git.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /harness /harness
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
ENV HARNESS_LISTEN=0.0.0.0:8080 HARNESS_DATA_DIR=/data TMPDIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/harness"]
CMD ["serve"]
