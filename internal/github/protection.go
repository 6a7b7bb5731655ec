package github

import (
	"context"
	"fmt"
	"iter"
	"net/url"
)

// ActionsAppID is the App behind the checks of GitHub Actions, on github.com.
const ActionsAppID = 15368

// RequiredCheck is a check that must pass before a merge.
type RequiredCheck struct {
	Name  string
	AppID int64 // the only App that may give it; 0 for any
}

// BranchRule is an active rule of a ruleset. Rules about other things have no field set.
type BranchRule struct {
	Checks     []RequiredCheck
	MergeQueue bool
}

// ProtectionChecks returns the checks that a branch's classic protection rule requires. It reads the branch's own
// summary, because the rule itself is shown only to administrators.
func (c *Client) ProtectionChecks(ctx context.Context, branch string) ([]RequiredCheck, error) {
	var answer struct {
		Protected  bool
		Protection struct {
			Required *struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
				Checks   []struct {
					Context string
					AppID   int64 `json:"app_id"`
				}
			} `json:"required_status_checks"`
		}
	}
	call := apiCall{
		path: "branches/" + url.PathEscape(branch), needs: readContents, action: "read the protection of " + branch,
	}
	if _, err := c.do(ctx, call, &answer); err != nil {
		return nil, err
	}
	required := answer.Protection.Required
	if answer.Protected && required == nil {
		cause := fmt.Errorf("%w: GitHub does not show it to this token", ErrForbidden)
		return nil, &Error{Action: call.action, Cause: cause}
	}
	if required == nil || required.Level == "off" {
		return nil, nil
	}
	apps := map[string]int64{}
	for _, check := range required.Checks {
		apps[check.Context] = max(check.AppID, 0) // -1 stands for any
	}
	checkOf := func(name string) RequiredCheck { return RequiredCheck{Name: name, AppID: apps[name]} }
	return convertAll(checkOf, required.Contexts), nil
}

type wireBranchRule struct {
	Type       string
	Parameters struct {
		Checks []struct {
			Context string
			AppID   int64 `json:"integration_id"`
		} `json:"required_status_checks"`
	}
}

// BranchRules lists the active rules for a branch, from the rulesets of the repository and of its owner.
func (c *Client) BranchRules(ctx context.Context, branch string) iter.Seq2[BranchRule, error] {
	call := apiCall{
		path: "rules/branches/" + url.PathEscape(branch), needs: readMetadata, action: "read the rulesets of " + branch,
	}
	return paged(ctx, c, call, each(branchRuleOf))
}

func branchRuleOf(wire wireBranchRule) BranchRule {
	rule := BranchRule{MergeQueue: wire.Type == "merge_queue"}
	for _, check := range wire.Parameters.Checks {
		rule.Checks = append(rule.Checks, RequiredCheck{Name: check.Context, AppID: max(check.AppID, 0)})
	}
	return rule
}
