package commands

import (
	"testing"

	"github.com/shardline/shardline/internal/config"
	"github.com/shardline/shardline/internal/github"
)

func FuzzReply(f *testing.F) {
	f.Add("ann -->\n", stateStart+`{"reruns": [{"run": 7}]}`+stateEnd)
	f.Fuzz(func(t *testing.T, login, text string) {
		isOwn := Repo{Config: &config.Config{}}.IsOwn
		self := github.User{Login: github.ActionsBot}
		if len(repliesIn([]github.Comment{{Body: text, Author: github.User{Login: "ann"}}}, isOwn)) > 0 {
			t.Error("a stranger wrote state")
		}
		repliesIn([]github.Comment{{Body: text, Author: self}}, isOwn)
		body := reply{state: state{To: login[:min(len(login), 100)]}, text: text}.body()
		if read := repliesIn([]github.Comment{{Body: body, Author: self}}, isOwn); len(read) != 1 || read[0].exists() {
			t.Errorf("quoted text became state: %+v", read)
		}
	})
}
