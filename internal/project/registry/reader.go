package registry

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"runtime"

	"github.com/dustin/go-humanize"

	"github.com/shardline/shardline/internal/project/pyscan"
)

// readers returns how many files are read at once.
func readers() int {
	return min(runtime.GOMAXPROCS(0), 8)
}

// maxFileSize is over ten times the largest test file of SGLang.
const maxFileSize = 4 << 20

// reader reads one file after another into the same memory.
type reader struct {
	fsys   fs.FS
	buffer bytes.Buffer
	module pyscan.Module
}

// load puts a file into r.module. After a [*pyscan.Error], the lines before the error are there.
func (r *reader) load(path string) error {
	if err := r.read(path); err != nil {
		return err
	}
	return r.module.Load(r.buffer.Bytes())
}

// read puts a file into r.buffer.
func (r *reader) read(path string) error {
	opened, err := r.fsys.Open(path)
	if err != nil {
		return err
	}
	defer opened.Close()
	r.buffer.Reset()
	if _, err := r.buffer.ReadFrom(io.LimitReader(opened, maxFileSize+1)); err != nil {
		return err
	}
	if r.buffer.Len() > maxFileSize {
		return fmt.Errorf("larger than the limit of %s", humanize.IBytes(maxFileSize))
	}
	return nil
}
