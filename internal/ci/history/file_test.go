package history

import (
	"strings"
	"testing"
)

func TestAHistoryOfEmptyObjectsIsRefusedUnread(t *testing.T) {
	_, err := parse([]byte(`{"version": 1, "runs": [` + strings.Repeat("{},", maxObjects) + "{}]}"))
	if err == nil || !strings.Contains(err.Error(), "over 250000 objects") {
		t.Error(err)
	}
}
