// Package project joins a repository's configuration with the tests that are registered in it.
package project

import (
	"context"
	"io/fs"
	"slices"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/git"
	"github.com/shardline/shardline/internal/project/manifest"
	"github.com/shardline/shardline/internal/project/registry"
	"github.com/shardline/shardline/shards"
)

// Project is a tree of tests at one commit.
type Project struct {
	Config *config.Config
	// ConfigFile is the configuration's path under the root, where that is known.
	ConfigFile string
	// FS holds the tree's files.
	FS fs.FS
	// Commit is "" outside a git repository.
	Commit string
	// Files are the test files, with or without a registration.
	Files    []string
	Tests    []shards.Test
	Problems []shards.Problem

	manifest *manifest.Manifest // nil where tests carry registrations
}

// Open reads the tests of the checkout at root.
func Open(ctx context.Context, root string, cfg *config.Config) (*Project, error) {
	head := make(chan string, 1)
	go func() { head <- git.Head(ctx, root) }()
	p, err := Read(registry.Dir(root), cfg)
	if err != nil {
		return nil, err
	}
	p.Commit = <-head
	return p, nil
}

// Read reads the tests of any tree of files.
func Read(fsys fs.FS, cfg *config.Config) (*Project, error) {
	if cfg.Tests.Manifest != "" {
		return readManifest(fsys, cfg)
	}
	tree, err := registry.Scan(fsys, Source(cfg))
	if err != nil {
		return nil, err
	}
	if cfg.RunsPytest() { // pytest finds the tests itself, and needs no __main__ block
		tree.Problems = slices.DeleteFunc(tree.Problems, func(p shards.Problem) bool { return p.EntryPoint })
	}
	return &Project{Config: cfg, FS: fsys, Files: tree.Files, Tests: tree.Tests, Problems: tree.Problems}, nil
}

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

// Source says which files of a tree carry registrations.
func Source(cfg *config.Config) registry.Source {
	return registry.Source{Include: cfg.Tests.Include, Exclude: cfg.Tests.Exclude, ExtraKeywords: cfg.Tests.ExtraKeywords}
}
