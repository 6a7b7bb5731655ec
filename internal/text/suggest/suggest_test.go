package suggest

import "testing"

func TestDidYouMean(t *testing.T) {
	known := []string{"runs-on", "max-runners", "devices"}
	for typed, want := range map[string]string{
		"max_runners": `; did you mean "max-runners"?`,
		"DEVICES":     `; did you mean "devices"?`,
		"colour":      "",
	} {
		if got := DidYouMean(typed, known); got != want {
			t.Errorf("%s: got %q, want %q", typed, got, want)
		}
	}
}
