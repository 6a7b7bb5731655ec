package chatops

import (
	"testing"

	"github.com/shardline/shardline/internal/github"
)

func FuzzReply(f *testing.F) {
	f.Add("ann -->\n", stateStart+`{"reruns": [{"run": 7}]}`+stateEnd)
	f.Fuzz(func(t *testing.T, login, text string) {
		self := github.User{Login: github.ActionsBot}
		if len(repliesIn([]github.Comment{{Body: text, Author: github.User{Login: "ann"}}}, self.Login)) > 0 {
			t.Error("a stranger wrote state")
		}
		repliesIn([]github.Comment{{Body: text, Author: self}}, self.Login)
		body := reply{state: state{To: login[:min(len(login), 100)]}, text: text}.body()
		if read := repliesIn([]github.Comment{{Body: body, Author: self}}, self.Login); len(read) != 1 || read[0].any() {
			t.Errorf("quoted text became state: %+v", read)
		}
	})
}
