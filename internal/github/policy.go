package github

import "context"

// The values of [ActionsPolicy.Allowed].
const (
	AllowAll      = "all"
	AllowOwn      = "local_only" // those of the repository's owner
	AllowSelected = "selected"   // the owner's too
)

// Two of the answers of [Client.ActionSharing]. The others, "user" and "organization", share with the owner.
const (
	NotShared            = "none"
	SharedWithEnterprise = "enterprise"
)

// ActionsPolicy says which actions the repository's workflows may use.
type ActionsPolicy struct {
	Enabled bool   // GitHub Actions as a whole
	Allowed string `json:"allowed_actions"`

	// These are set with AllowSelected.
	GitHubOwned bool     `json:"github_owned_allowed"`
	Verified    bool     `json:"verified_allowed"`
	Patterns    []string `json:"patterns_allowed"`
}

// ActionsPolicy returns the repository's policy, in at most 2 requests.
func (c *Client) ActionsPolicy(ctx context.Context) (ActionsPolicy, error) {
	var policy ActionsPolicy
	call := apiCall{path: "actions/permissions", needs: readAdministration, action: "read which actions are allowed"}
	_, err := c.do(ctx, call, &policy)
	if err == nil && policy.Enabled && policy.Allowed == AllowSelected {
		call.path += "/selected-actions"
		_, err = c.do(ctx, call, &policy)
	}
	return policy, err
}

// ActionSharing returns who may use the actions of a repository that is not public.
func (c *Client) ActionSharing(ctx context.Context) (string, error) {
	var answer struct {
		Level string `json:"access_level"`
	}
	_, err := c.do(ctx, apiCall{
		path:  "actions/permissions/access",
		needs: readAdministration, action: "read who may use the actions of " + c.FullName(),
	}, &answer)
	return answer.Level, err
}
