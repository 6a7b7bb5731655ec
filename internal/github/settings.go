package github

import (
	"context"
	"iter"
	"net/url"
	"time"
)

const readAdministration permission = "administration: read" // no workflow token can have it

// The visibilities of a repository.
const (
	Public   = "public"
	Internal = "internal" // to an enterprise
	Private  = "private"
)

// Settings are a repository's general settings.
type Settings struct {
	Repository
	Visibility     string
	InOrganization bool // else a person owns it
}

// Label is one of the repository's labels.
type Label struct {
	Name     string
	Archived bool // it can no longer be added to a pull request
}

// The states of a workflow.
const (
	WorkflowActive             = "active"
	WorkflowDisabledManually   = "disabled_manually"
	WorkflowDisabledInactivity = "disabled_inactivity"
	WorkflowDisabledFork       = "disabled_fork"
	WorkflowDeleted            = "deleted"
)

// WorkflowState says whether a workflow can start.
type WorkflowState struct {
	Path  string // such as .github/workflows/pr.yml
	State string
}

// Other returns a client for another repository, with the same API, token and count of requests.
func (c *Client) Other(owner, name string) *Client {
	other := *c
	other.owner, other.name = owner, name
	return &other
}

// Settings returns the repository's general settings.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	return fetch(ctx, c, apiCall{needs: readMetadata, action: "read the repository " + c.FullName()}, settingsOf)
}

// Label returns the repository's label of that name, or ErrNotFound.
func (c *Client) Label(ctx context.Context, name string) (Label, error) {
	call := apiCall{path: "labels/" + url.PathEscape(name), needs: readIssues, action: "read the label " + name}
	return fetch(ctx, c, call, func(l wireLabelState) Label { return Label{l.Name, !l.ArchivedAt.IsZero()} })
}

// WorkflowStates lists the workflows that GitHub knows, also some that are not on the default branch.
func (c *Client) WorkflowStates(ctx context.Context) iter.Seq2[WorkflowState, error] {
	call := apiCall{path: "actions/workflows", needs: readActions, action: "list the workflows"}
	return paged(ctx, c, call, func(page struct{ Workflows []WorkflowState }) []WorkflowState { return page.Workflows })
}

type wireLabelState struct {
	Name       string
	ArchivedAt time.Time `json:"archived_at"`
}

type wireSettings struct {
	Repository
	Private    bool
	Visibility string // may be absent
	Owner      wireUser
}

func settingsOf(r wireSettings) Settings {
	settings := Settings{r.Repository, Public, r.Owner.Type == "Organization"}
	if r.Visibility == Internal {
		settings.Visibility = Internal
	} else if r.Private {
		settings.Visibility = Private
	}
	return settings
}
