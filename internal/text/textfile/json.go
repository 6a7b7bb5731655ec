package textfile

import (
	"bytes"
	"fmt"
)

// LimitJSON refuses JSON that may hold more than so many objects, or four times as many values. Its size alone does not
// bound the memory: an empty object takes three bytes to write and hundreds to hold.
func LimitJSON(text []byte, objects int) error {
	if bytes.Count(text, []byte("{")) > objects || bytes.Count(text, []byte(",")) > 4*objects {
		return fmt.Errorf("it holds over %d objects or %d values", objects, 4*objects)
	}
	return nil
}
