package triage

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const (
	maxLine   = 4 << 10  // a longer line keeps its start and its end
	maxRecent = 64 << 10 // output kept for looking back
	maxChunk  = 64 << 10
)

// A line that passes the sieve takes some tens of microseconds to judge, so a flood of errors would slow the test down.
// Each is paid for from an allowance, to which every byte of output adds one. While that is spent,
// only the frameworks' summaries are read.
const (
	lineCost      = 64 << 10
	fullAllowance = 20_000 * lineCost
)

var summarySieve = sync.OnceValue(func() *sieve { return newSieve(summaryLandmarks) })

// Reader takes in the output of one try, in constant memory.
type Reader struct {
	sieve   *sieve
	partial []byte // the unfinished last line, as written
	afterCR bool   // the last write ended in "\r", so a "\n" that comes next ends no line
	recent  []byte // the latest whole lines, without colour, ending in "\n"
	spent   int    // of the allowance
	skimmed bool   // the allowance has run out at some time
	summary summary
	errors  errorLog
}

// NewReader returns a Reader for the output of a test file.
func (r *Rules) NewReader() *Reader {
	rules, sieve := r.load()
	return &Reader{sieve: sieve, errors: errorLog{rules: rules}}
}

// Write never fails.
func (r *Reader) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, maxChunk) {
		endsInCR := chunk[len(chunk)-1] == '\r'
		if r.afterCR {
			chunk = bytes.TrimPrefix(chunk, []byte("\n"))
		}
		r.afterCR = endsInCR
		end := afterLastLine(chunk)
		if end > 0 {
			r.partial = append(r.partial, chunk[:end]...)
			r.flush()
		}
		r.partial = append(r.partial, chunk[end:]...)
		if len(r.partial) > 2*maxLine {
			r.partial = slices.Delete(r.partial, maxLine, len(r.partial)-maxLine)
		}
	}
	return len(p), nil
}

func afterLastLine(b []byte) int {
	end := bytes.LastIndexByte(b, '\n') + 1
	return end + bytes.LastIndexByte(b[end:], '\r') + 1
}

// flush moves the lines in partial to recent, and reads those that may matter.
func (r *Reader) flush() {
	if len(r.recent) > 2*maxRecent {
		old := afterLastLine(r.recent[:len(r.recent)-maxRecent])
		r.summary.forget(r.recent[:old])
		r.recent = slices.Delete(r.recent, 0, old)
	}
	at := len(r.recent)
	r.recent, r.partial = appendPlain(r.recent, r.partial), r.partial[:0]
	r.spent = max(0, r.spent-(len(r.recent)-at))
	r.readFrom(at)
}

func (r *Reader) readFrom(at int) {
	for at < len(r.recent) {
		sieve, skim := r.sieve, r.spent >= fullAllowance
		if skim {
			sieve, r.skimmed, r.errors.awaited = summarySieve(), true, 0
		}
		if r.summary.awaited == 0 && r.errors.awaited == 0 {
			hit := sieve.first(r.recent[at:])
			if hit < 0 {
				return
			}
			at += bytes.LastIndexByte(r.recent[at:at+hit], '\n') + 1
		}
		end := at + bytes.IndexByte(r.recent[at:], '\n')
		text := shorten(r.recent[at:end])
		r.read(line{strings.TrimRight(string(text), " \t"), r.recent[:at], sieve.candidates(text)}, skim)
		at = end + 1
	}
}

func (r *Reader) read(l line, skim bool) {
	wasClean := r.summary.clean()
	rest, isFrameworks := r.summary.read(l)
	switch {
	case r.summary.reporting && !r.errors.inReport:
		r.errors.inReport, r.spent = true, 0
	case r.summary.clean() && !wasClean && !r.errors.inReport:
		r.errors.forget() // the tests survived whatever they logged
	}
	if isFrameworks {
		l.text = rest
	}
	if !skim {
		r.spent += lineCost
		r.errors.read(l)
	}
}

// finish reads the last line, and after a flood looks again at the end, where the fatal error usually is.
func (r *Reader) finish() {
	if len(r.partial) > 0 {
		r.partial = append(r.partial, '\n')
		r.flush()
	}
	if r.skimmed && r.errors.root == nil {
		r.spent = 0
		r.readFrom(afterLastLine(r.recent[:max(0, len(r.recent)-maxRecent/4)]))
	}
}
