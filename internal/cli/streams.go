package cli

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"golang.org/x/term"

	"github.com/shardline/shardline/internal/machine"
	"github.com/shardline/shardline/internal/output/terminal"
)

// checkedWriter remembers a failed write, so that no command ends well with its results cut short.
type checkedWriter struct {
	to     io.Writer
	failed atomic.Pointer[error]
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.to.Write(p)
	if err != nil {
		fault := machine.Fault(fmt.Errorf("cannot print the results: %w", err))
		w.failed.Store(&fault)
		return n, fault
	}
	return n, nil
}

func (w *checkedWriter) failure() error {
	if fault := w.failed.Load(); fault != nil {
		return *fault
	}
	return nil
}

func isTerminal(stream any) bool {
	if checked, ok := stream.(*checkedWriter); ok {
		stream = checked.to
	}
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// animates reports whether w is a terminal that can be drawn on.
func (a *app) animates(w io.Writer) bool {
	return isTerminal(w) && a.getenv("TERM") != "dumb"
}

func (a *app) palette(w io.Writer) terminal.Palette {
	return terminal.Palette(a.animates(w) && a.getenv("NO_COLOR") == "")
}
