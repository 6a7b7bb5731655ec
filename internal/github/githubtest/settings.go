package githubtest

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

// Settings are what an administrator has set up. The zero value is a new public repository of an organisation.
type Settings struct {
	Visibility string
	Personal   bool // a person owns it
	Labels     []github.Label

	// WorkflowStates sets states by file name. Others are active, unless their Workflow is Disabled.
	WorkflowStates map[string]string

	Protection       []github.RequiredCheck // of the default branch
	ProtectionHidden bool                   // the branch is protected, and its summary does not say how
	Rules            []github.BranchRule    // of the default branch

	Policy                       *github.ActionsPolicy // nil allows all
	Runners, OrganizationRunners []github.Runner

	Others map[string]OtherRepository // by owner/name
}

// OtherRepository is a repository that holds an action.
type OtherRepository struct {
	Visibility string
	Sharing    string // default github.NotShared
	Commit     string // its only one
	Files      Files
}

// Configure changes the settings. The function must not use the Server.
func (s *Server) Configure(change func(*Settings)) {
	defer s.lock()()
	change(&s.settings)
}

func (v view) repositoryWith(fullName, visibility string, personal bool) object {
	o := v.repository(fullName)
	o["visibility"] = cmp.Or(visibility, github.Public)
	o["private"] = o["visibility"] != github.Public
	o["owner"].(object)["type"] = map[bool]string{true: "User", false: "Organization"}[personal]
	return o
}

func (c *call) getLabel() reply {
	for _, label := range c.labels() {
		if strings.EqualFold(label.Name, c.args[0]) {
			o := c.view.label(label.Name)
			if label.Archived {
				o["archived_at"] = timeOrNull(c.now)
			}
			return ok(o)
		}
	}
	return notFound()
}

// listWorkflows has those of the default branch, and those that were added or have run.
func (c *call) listWorkflows() reply {
	const dir = ".github/workflows/"
	states := map[string]string{}
	for name := range c.resolve(DefaultBranch).blobs {
		if file, found := strings.CutPrefix(name, dir); found {
			states[file] = github.WorkflowActive
		}
	}
	for file, w := range c.workflows {
		states[file] = github.WorkflowActive
		if w.Disabled {
			states[file] = github.WorkflowDisabledManually
		}
	}
	maps.Copy(states, c.settings.WorkflowStates)
	listed := page(c, slices.Sorted(maps.Keys(states)), func(file string) object {
		return c.view.pad(object{"id": idOf(file), "name": file, "path": dir + file, "state": states[file]},
			"node_id url html_url badge_url created_at@ updated_at@")
	})
	return ok(object{"total_count": len(states), "workflows": listed})
}

func (c *call) getBranch() reply {
	name := c.args[0]
	if c.branches[name] == "" {
		return refuse(http.StatusNotFound, "Branch not found")
	}
	var checks []github.RequiredCheck
	if name == DefaultBranch {
		checks = c.settings.Protection
	}
	protection := object{"enabled": len(checks) > 0, "required_status_checks": object{
		"enforcement_level": map[bool]string{true: "non_admins", false: "off"}[len(checks) > 0],
		"contexts":          each(checks, func(check github.RequiredCheck) string { return check.Name }),
		"checks": each(checks, func(check github.RequiredCheck) object {
			o := object{"context": check.Name, "app_id": nil}
			if check.AppID != 0 {
				o["app_id"] = check.AppID
			}
			return o
		}),
	}}
	if c.settings.ProtectionHidden {
		protection = object{}
	}
	return ok(c.view.pad(object{
		"name": name, "commit": c.view.commit(c.resolve(name)), "_links": c.view.pad(object{}, "html self"),
		"protected": len(checks) > 0 || c.settings.ProtectionHidden, "protection": protection,
	}, "protection_url"))
}

func (c *call) listBranchRules() reply {
	var rules []github.BranchRule
	if c.args[0] == DefaultBranch {
		rules = c.settings.Rules
	}
	return ok(page(c, rules, func(rule github.BranchRule) object {
		switch {
		case rule.MergeQueue:
			return object{"type": "merge_queue"}
		case rule.Checks == nil:
			return object{"type": "deletion"}
		}
		checks := each(rule.Checks, func(check github.RequiredCheck) object {
			o := object{"context": check.Name}
			if check.AppID != 0 {
				o["integration_id"] = check.AppID
			}
			return o
		})
		return object{"type": "required_status_checks", "parameters": object{
			"required_status_checks": checks, "strict_required_status_checks_policy": false,
		}}
	}))
}

func (c *call) policy() *github.ActionsPolicy {
	return cmp.Or(c.settings.Policy, &github.ActionsPolicy{Enabled: true, Allowed: github.AllowAll})
}

func (c *call) getPolicy() reply {
	if !c.policy().Enabled {
		return ok(object{"enabled": false})
	}
	return ok(object{"enabled": true, "allowed_actions": c.policy().Allowed})
}

func (c *call) getSelectedActions() reply {
	policy := c.policy()
	if policy.Allowed != github.AllowSelected {
		return refuse(http.StatusConflict, "Conflict")
	}
	return ok(object{
		"github_owned_allowed": policy.GitHubOwned, "verified_allowed": policy.Verified,
		"patterns_allowed": append([]string{}, policy.Patterns...),
	})
}

func (c *call) listRunners() reply { return c.runnerList(c.settings.Runners) }

func (c *call) listOrganizationRunners() reply {
	if c.settings.Personal {
		return notFound()
	}
	return c.runnerList(c.settings.OrganizationRunners)
}

func (c *call) runnerList(runners []github.Runner) reply {
	return ok(object{"total_count": len(runners), "runners": page(c, runners, func(r github.Runner) object {
		return object{
			"id": idOf(r.Name), "name": r.Name, "os": "Linux", "busy": r.Busy,
			"status": map[bool]string{true: "online", false: "offline"}[r.Online],
			"labels": each(r.Labels, func(name string) object { return object{"name": name} }),
		}
	})})
}

func onOther(serve func(*call, OtherRepository) reply) func(*call) reply {
	return func(c *call) reply {
		other, found := c.settings.Others[c.args[0]+"/"+c.args[1]]
		if !found {
			return notFound()
		}
		return serve(c, other)
	}
}

func (c *call) getOther(other OtherRepository) reply {
	return ok(c.view.repositoryWith(c.args[0]+"/"+c.args[1], other.Visibility, false))
}

func (c *call) getOtherContents(other OtherRepository) reply {
	text, found := other.Files[c.args[2]]
	if !found || cmp.Or(c.query.Get("ref"), other.Commit) != other.Commit {
		return notFound()
	}
	file := c.view.contentsEntry(c.args[2], "file", hashOf(text), len(text))
	file["encoding"], file["content"] = "base64", wrappedBase64(text)
	return ok(file)
}

func (c *call) getOtherSharing(other OtherRepository) reply {
	return ok(object{"access_level": cmp.Or(other.Sharing, github.NotShared)})
}
