# `sam build` runs these targets. Its own Go builder neither strips a binary nor turns cgo off.
ARCH ?= arm64
BUILD = CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -buildvcs=false -tags lambda.norpc -ldflags='-s -w' -o "$(ARTIFACTS_DIR)/bootstrap"

.PHONY: build-Webhook build-Worker

build-Webhook:
	$(BUILD) ./lambda/webhook

build-Worker:
	$(BUILD) ./lambda/worker
