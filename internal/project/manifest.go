package project

import (
	"io/fs"
	"slices"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/manifest"
)

func readManifest(fsys fs.FS, cfg *config.Config) (*Project, error) {
	m, err := manifest.Read(fsys, cfg.Tests.Manifest)
	if err != nil {
		return nil, err
	}
	p := &Project{Config: cfg, FS: fsys, Tests: m.Tests, Problems: m.Problems, manifest: m}
	for _, test := range m.Tests {
		p.Files = append(p.Files, test.Path())
	}
	p.Files = slices.Compact(p.Files)
	return p, nil
}
