package doctor

import (
	"al.essio.dev/pkg/shellescape"
)

func checkLabels(f *Facts) (findings Findings) {
	for _, name := range f.Config.NeededLabels() {
		findings = append(findings, checkLabel(f, name))
	}
	return findings
}

func checkLabel(f *Facts, name string) Finding {
	label, subject := f.Labels[name], about(name)
	switch {
	case label.notFound():
		return subject.problem("the label does not exist").
			fix("Run: gh label create --repo %s -- %s", f.Repository.FullName, shellescape.Quote(name))
	case label.Err != nil:
		return subject.cannotRead(label.Err, f.page("labels"))
	case label.Value.Archived:
		return subject.problem("the label is archived, so no pull request can get it").
			fix("Unarchive it at %s.", f.page("labels"))
	default:
		return subject.ok("the label exists")
	}
}
