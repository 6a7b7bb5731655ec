package githubtest

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shardline/shardline/internal/github"
)

const reactionContents = "+1 -1 laugh confused heart hooray rocket eyes"

type comment struct {
	github.Comment
	reactions []github.Reaction
}

// AddComment comments on an issue or pull request, and returns the comment. See also CommentEvent.
func (s *Server) AddComment(number int, login, body string) github.Comment {
	defer s.lock()()
	return s.addComment(s.mustThread(number), User(login), body).Comment
}

// EditComment replaces a comment's text and returns the event that this fires.
func (s *Server) EditComment(id int64, editor, body string) github.Event {
	defer s.lock()()
	edited := s.mustComment(id)
	previous := edited.Body
	edited.Body, edited.UpdatedAt = body, s.now
	event := s.commentEvent(edited, "edited", User(editor))
	event.PreviousBody = &previous
	return event
}

// DeleteComment removes a comment.
func (s *Server) DeleteComment(id int64) {
	defer s.lock()()
	deleted := s.mustComment(id)
	s.comments = slices.DeleteFunc(s.comments, func(c *comment) bool { return c == deleted })
}

// Comments returns the comments of an issue or pull request, oldest first.
func (s *Server) Comments(number int) []github.Comment {
	defer s.lock()()
	return each(s.commentsOn(number), (*comment).counted)
}

// React adds a user's reaction to a comment.
func (s *Server) React(commentID int64, login, content string) {
	defer s.lock()()
	s.react(s.mustComment(commentID), User(login), content)
}

// Reactions returns the contents of the reactions to a comment, such as "+1", oldest first.
func (s *Server) Reactions(commentID int64) []string {
	defer s.lock()()
	return each(s.mustComment(commentID).reactions, func(r github.Reaction) string { return r.Content })
}

func (s *Server) addComment(t *thread, author github.User, body string) *comment {
	id := s.nextID()
	added := &comment{Comment: github.Comment{
		ID: id, Issue: t.Number, Author: author, Body: body, URL: webPage("/issues/%d#issuecomment-%d", t.Number, id),
		CreatedAt: s.now, UpdatedAt: s.now,
	}}
	s.comments, t.UpdatedAt = append(s.comments, added), s.now
	return added
}

func (s *Server) react(to *comment, user github.User, content string) (reaction github.Reaction, added bool) {
	for _, existing := range to.reactions {
		if existing.User == user && existing.Content == content {
			return existing, false
		}
	}
	reaction = github.Reaction{ID: s.nextID(), Content: content, User: user, CreatedAt: s.now}
	to.reactions = append(to.reactions, reaction)
	return reaction, true
}

func (s *Server) commentsOn(number int) []*comment {
	return slices.DeleteFunc(slices.Clone(s.comments), func(c *comment) bool { return c.Issue != number })
}

func (s *Server) findComment(id int64) *comment {
	if i := slices.IndexFunc(s.comments, func(c *comment) bool { return c.ID == id }); i >= 0 {
		return s.comments[i]
	}
	return nil
}

func (s *Server) mustComment(id int64) *comment { return must(s, s.findComment(id), "comment", id) }

func (c *comment) counted() github.Comment {
	counted := c.Comment
	if len(c.reactions) > 0 {
		counted.Reactions = map[string]int{}
	}
	for _, reaction := range c.reactions {
		counted.Reactions[reaction.Content]++
	}
	return counted
}

func onComment(serve func(*call, *comment) reply) func(*call) reply {
	return func(c *call) reply {
		found := c.findComment(c.number(0))
		switch {
		case found == nil:
			return notFound()
		case !c.mayTouch(c.threads[found.Issue]):
			return c.notAccessible()
		default:
			return serve(c, found)
		}
	}
}

func (c *call) listComments(t *thread) reply { return c.listSince(c.commentsOn(t.Number)) }

func (c *call) listAllComments() reply { return c.listSince(slices.Clone(c.comments)) }

func (c *call) listSince(comments []*comment) reply {
	since, _ := time.Parse(time.RFC3339, c.query.Get("since")) // without one, all
	comments = slices.DeleteFunc(comments, func(one *comment) bool { return one.UpdatedAt.Before(since) })
	sortListed(c, comments, "asc", func(one *comment) (created, updated time.Time, id int64) { return one.CreatedAt, one.UpdatedAt, one.ID })
	return ok(page(c, comments, func(one *comment) object { return c.view.comment(one.counted()) }))
}

func (c *call) postComment(t *thread) reply {
	return c.withCommentBody(func(body string) reply {
		added := c.addComment(t, c.user(), body)
		c.fire(c.commentEvent(added, "created", c.user()))
		return reply{http.StatusCreated, c.view.comment(added.Comment)}
	})
}

func (c *call) patchComment(found *comment) reply {
	return c.withCommentBody(func(body string) reply {
		previous := found.Body
		found.Body, found.UpdatedAt = body, c.now
		event := c.commentEvent(found, "edited", c.user())
		event.PreviousBody = &previous
		c.fire(event)
		return ok(c.view.comment(found.counted()))
	})
}

func (c *call) withCommentBody(accept func(string) reply) reply {
	var request struct{ Body string }
	var problem string
	switch {
	case !c.decode(&request) || strings.TrimSpace(request.Body) == "":
		problem = "Body cannot be blank"
	case utf8.RuneCountInString(request.Body) > github.MaxCommentBytes:
		problem = "Body is too long (maximum is 65536 characters)"
	default:
		return accept(request.Body)
	}
	return reply{http.StatusUnprocessableEntity, object{
		"message": "Validation Failed", "documentation_url": "https://docs.github.com/rest",
		"errors": []object{{"resource": "IssueComment", "code": "unprocessable", "field": "data", "message": problem}},
	}}
}

func (c *call) listReactions(to *comment) reply { return ok(page(c, to.reactions, c.view.reaction)) }

func (c *call) postReaction(to *comment) reply {
	var request struct{ Content string }
	if !c.decode(&request) || !slices.Contains(strings.Fields(reactionContents), request.Content) {
		return invalid("Validation Failed")
	}
	reaction, added := c.react(to, c.user(), request.Content)
	if added {
		return reply{http.StatusCreated, c.view.reaction(reaction)}
	}
	return ok(c.view.reaction(reaction))
}

func (c *call) deleteReaction(from *comment) reply {
	i := slices.IndexFunc(from.reactions, func(r github.Reaction) bool { return r.ID == c.number(1) })
	if i < 0 {
		return notFound()
	}
	from.reactions = slices.Delete(from.reactions, i, i+1)
	return reply{status: http.StatusNoContent}
}
