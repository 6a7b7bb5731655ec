package doctor

import (
	"regexp"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

func checkPolicy(f *Facts) (findings Findings) {
	policy, subject, page := f.Policy.Value, about(f.Repository.FullName), f.page("settings/actions")
	switch {
	case f.Policy.Err != nil:
		return Findings{subject.cannotRead(f.Policy.Err, page)}
	case !policy.Enabled:
		return Findings{subject.problem("GitHub Actions is turned off").fix("Turn it on at %s.", page)}
	case policy.Allowed == github.AllowAll:
		return Findings{subject.ok("all actions are allowed")}
	case policy.Allowed != github.AllowOwn && policy.Allowed != github.AllowSelected:
		return Findings{subject.unknown("the policy is %q", policy.Allowed).fix("Look at %s.", page)}
	}
	used := usesIn(f.ActionFile.Value)
	for _, text := range f.Workflows {
		used = append(used, usesIn(text)...)
	}
	for _, uses := range sortedSet(used) {
		if !parseUses(uses).local() { // no policy restricts those
			findings = append(findings, checkAllowed(f, uses))
		}
	}
	return findings
}

func checkAllowed(f *Facts, uses string) Finding {
	policy, action, subject, page := f.Policy.Value, parseUses(uses), about(uses), f.page("settings/actions")
	byGitHub := slices.Contains([]string{"actions", "github"}, strings.ToLower(action.owner))
	allowed, blockedBy := matchPatterns(policy.Patterns, uses)
	name, _, _ := strings.Cut(uses, "@")
	const allow = "At %s, or in the organisation's settings, allow selected actions and add %s@* to them."
	switch {
	case blockedBy != "":
		return subject.problem("the pattern %s blocks it", blockedBy).
			fix("Remove that pattern at %s, or in the organisation's settings.", page)
	case allowed, action.sameOwnerAs(f.Repository), byGitHub && policy.GitHubOwned:
		return subject.ok("it is allowed")
	case policy.Verified:
		return subject.unknown("it is allowed only if GitHub counts its creator as verified").fix(allow, page, name)
	default:
		return subject.problem("the repository does not allow it, so no workflow that uses it starts").
			fix(allow, page, name)
	}
}

// matchPatterns applies a policy's patterns, in which * stands for any text and a leading ! blocks.
func matchPatterns(patterns []string, uses string) (allowed bool, blockedBy string) {
	for _, pattern := range patterns {
		glob, blocks := strings.CutPrefix(strings.TrimSpace(pattern), "!")
		expression := "(?i)^" + strings.ReplaceAll(regexp.QuoteMeta(glob), `\*`, ".*") + "$"
		matches, _ := regexp.MatchString(expression, uses) // a pattern that does not compile matches nothing
		if matches && blocks {
			return false, pattern
		}
		allowed = allowed || matches
	}
	return allowed, ""
}
