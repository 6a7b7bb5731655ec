package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/shardline/shardline/internal/github"
)

type token struct {
	login       string
	permissions []string // nil: all
}

// SetAccess gives a user the role "admin", "maintain", "write", "triage" or "read" (everybody's default),
// or with "unknown" makes the user not exist.
func (s *Server) SetAccess(login, role string) {
	defer s.lock()()
	s.access[strings.ToLower(login)] = role
}

// AddToken returns a new token that acts as login. Permissions are written as in a workflow, such as "actions: read";
// with none given, the token has them all.
func (s *Server) AddToken(login string, permissions ...string) string {
	defer s.lock()()
	secret := fmt.Sprintf("token-%d", s.nextID())
	s.tokens[secret] = token{login, permissions}
	return secret
}

// User returns the user of a login. One that ends in [bot] is a bot.
func User(login string) github.User {
	return github.User{Login: login, Bot: strings.HasSuffix(login, "[bot]")}
}

// allows takes alternatives, parted by "|".
func (t token) allows(needs string) bool {
	return needs == "" || t.permissions == nil || slices.ContainsFunc(strings.Split(needs, "|"), func(one string) bool {
		return slices.Contains(t.permissions, one) || slices.Contains(t.permissions, strings.Replace(one, ": read", ": write", 1))
	})
}

func (s *Server) role(login string) (role, permission string) {
	switch role = cmp.Or(s.access[strings.ToLower(login)], "read"); role {
	case "maintain":
		return role, "write"
	case "triage":
		return role, "read"
	default:
		return role, role
	}
}

func (c *call) getPermission() reply {
	if _, own := c.role(c.token.login); !c.user().Bot && own == "read" {
		return refuse(http.StatusForbidden, "Must have push access to view collaborator permission.")
	}
	role, permission := c.role(c.args[0])
	if role == "unknown" {
		return refuse(http.StatusNotFound, c.args[0]+" is not a user")
	}
	user := c.view.user(User(c.args[0]))
	user["role_name"] = role
	return ok(object{"permission": permission, "role_name": role, "user": user})
}

func (c *call) getRepository() reply {
	repository := c.view.repositoryWith(Repository, c.settings.Visibility, c.settings.Personal)
	repository["organization"] = c.view.organization()
	repository["custom_properties"] = object{"teams": []string{"ci", "kernels"}}
	return ok(repository)
}
