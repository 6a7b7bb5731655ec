package terminal

import (
	"io"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Meter shows on a terminal how far the stages of a long job have come. It is safe for concurrent use.
type Meter struct {
	progress *mpb.Progress
	mu       sync.Mutex
	bars     map[string]*mpb.Bar
}

// NewMeter starts the display. Close ends it.
func NewMeter(w io.Writer) *Meter {
	return &Meter{progress: mpb.New(mpb.WithOutput(w), mpb.WithWidth(40)), bars: map[string]*mpb.Bar{}}
}

// Advance counts one of a stage's items, of which there are total.
func (m *Meter) Advance(stage string, total int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bars[stage] == nil {
		m.bars[stage] = m.progress.AddBar(int64(total), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.CountersNoUnit(stage+" %d/%d")))
	}
	m.bars[stage].Increment()
}

// Close takes the display off the screen.
func (m *Meter) Close() {
	for _, bar := range m.bars {
		bar.Abort(true)
	}
	m.progress.Wait()
}
