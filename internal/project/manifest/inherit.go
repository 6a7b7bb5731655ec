package manifest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/text/suggest"
)

// inherit adds to each module the lists of its bases. Skips need no inheriting, since each applies everywhere.
func (m *Manifest) inherit() error {
	byName := map[string]*module{}
	for _, mod := range m.modules {
		if mod.Name == "" {
			return m.errorf(mod.line, "a module has no name; give it one")
		}
		if byName[mod.Name] != nil {
			m.warnf(mod.line, "a second module is named %s, and as a base the name means this one; rename it", mod.Name)
		}
		byName[mod.Name] = mod
	}
	started, done := map[*module]bool{}, map[*module]bool{}
	var resolve func(mod *module) error
	resolve = func(mod *module) error {
		if done[mod] {
			return nil
		}
		started[mod] = true
		for _, name := range mod.Base {
			base := byName[name.text]
			if base == nil {
				return m.errorf(name.line, "no module is named %s%s",
					name.text, suggest.DidYouMean(name.text, slices.Sorted(maps.Keys(byName))))
			}
			if started[base] && !done[base] {
				return m.errorf(name.line, "the module %s inherits from itself by way of %s; remove a base",
					base.Name, mod.Name)
			}
			if err := resolve(base); err != nil {
				return err
			}
			mod.Sources = union(mod.Sources, base.Sources)
			mod.Excluded = union(mod.Excluded, base.Excluded)
			mod.Tests = union(mod.Tests, base.Tests)
		}
		done[mod] = true
		return nil
	}
	for _, mod := range m.modules {
		if err := resolve(mod); err != nil {
			return err
		}
	}
	return nil
}

func union(a, b entries) entries {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(a, b entry) int { return cmp.Or(a.line-b.line, cmp.Compare(a.text, b.text)) })
	return slices.Compact(all)
}
