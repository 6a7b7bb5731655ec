package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"clean": "a\n测\n", "CRLF": "a\r\n测\r\n", "CR": "a\r测\r", "BOM": "\xef\xbb\xbfa\n测\n",
		"UTF-16": "\xff\xfea\x00\r\x00\n\x00\x4b\x6d\n\x00",
	} {
		if got, err := Decode([]byte(saved)); err != nil || string(got) != "a\n测\n" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestLimitNamesTheFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.txt")
	if err := os.WriteFile(path, make([]byte, 1025), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 1025); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Read(path, 1024); err == nil || !strings.Contains(err.Error(), "big.txt: larger than the limit of 1.0 KiB") {
		t.Errorf("past the limit: %v", err)
	}
}
