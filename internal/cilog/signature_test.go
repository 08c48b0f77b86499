package cilog

import "testing"

func TestSignature(t *testing.T) {
	// Each group is one failure, as different jobs and runs print it.
	groups := [][]string{
		{"--- FAIL: TestCart (0.01s)\n", noise(5) + "error: slow mirror\n--- FAIL: TestCart (12.40s)\nFAIL\tshop\t13s\n"},
		{"--- FAIL: TestOrder (0.01s)\n"},
		{"--- FAIL: TestOrderV2 (0.01s)\n"},
		{"--- FAIL: TestOrderV3 (0.01s)\n"},
		{"--- FAIL: TestCart (0s)\n--- FAIL: TestOrder (0s)\n", "--- FAIL: TestOrder (1s)\n--- FAIL: TestCart (1s)\n"},
		{"Failure:\nCartTest#test_adds\n"},
		{"Failure:\nCartTest#test_removes\n"},
		{"/home/runner/work/shop/cart.c:3:9: error: no n\n", `D:\a\shop\cart.c:4:1: error: no n` + "\n"},
		{
			"12:00:01 Error: python3.11 cannot open /tmp/pytest-x7q/db at 0xc000a1 (3f9a2bc41) after 30ms\n",
			"09:41:17 Error: python3.12 cannot open /var/folders/zz/T/k2/db at 0xd0ff00 (a81be0077) after 1.2s\n",
		},
		{"the bundle is 3 kB too big\nmake: *** [size] Error 1\n", "the bundle is 5 kB too big\nmake: *** [size] Error 2\n"},
		{"the lock file is stale\nmake: *** [size] Error 1\n"},
		{""},
	}
	seen := map[string]string{}
	for _, group := range groups {
		want := cut(t, run+group[0]+exit, 1000).Signature
		if other, ok := seen[want]; ok || want == "" {
			t.Errorf("%q and %q have the signature %q", group[0], other, want)
		}
		seen[want] = group[0]
		for _, output := range group {
			log := run + "--- FAIL: TestAllowedToFail\n" + run + output + exit + cleanup + "fatal: no repository\n"
			if got := cut(t, log, 10).Signature; got != want {
				t.Errorf("%q and %q have different signatures", output, group[0])
			}
		}
	}
}
