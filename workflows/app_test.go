package workflows

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shardline/shardline/internal/config"
)

const withApp = most + `  app: {client-id: Iv23abc, key-secret: APP_KEY, environment: ci}
commands: {account: "acme-ci[bot]"}
gate: {pause-issue: 7}
`

func TestNoJobOfAPipelineGetsTheAppsToken(t *testing.T) {
	without := render(t, most+"gate: {pause-issue: 7}\n", config.DefaultPath)
	for file, text := range render(t, withApp, config.DefaultPath) {
		name := filepath.Base(file)
		usesApp := slices.Contains([]string{File(Comment), File(Watch), File(Report)}, name)
		if (text != without[file]) != usesApp || strings.Contains(text, "secrets.APP_KEY") != usesApp ||
			strings.Contains(text, `environment: "ci"`) != usesApp {
			t.Errorf("with an App, %s is:\n%s", name, text)
		}
	}
}

func TestTheAppsTokenTakesOverTheJobsPermissions(t *testing.T) {
	without, with := render(t, most, config.DefaultPath), render(t, withApp, config.DefaultPath)
	for _, name := range []string{Comment, Watch, Report} {
		file := Dir + "/" + File(name)
		job, granted := parse(t, with[file]).Jobs[name], map[string]string{}
		var token string
		for _, step := range job.Steps {
			for input, level := range step.With {
				if permission, found := strings.CutPrefix(input, "permission-"); found {
					granted[permission] = level
				}
			}
			token += step.With["token"]
		}
		if want := parse(t, without[file]).Jobs[name].Permissions; !maps.Equal(granted, want) {
			t.Errorf("%s: the App's token has %v, want %v", name, granted, want)
		}
		if token != "${{ steps.app.outputs.token }}" || !maps.Equal(job.Permissions, map[string]string{"contents": "read"}) {
			t.Errorf("%s: the command gets %s, and the job keeps %v", name, token, job.Permissions)
		}
	}
}

func TestWatchStartsAfterCommandsAndAPause(t *testing.T) {
	for text, pause := range map[string]bool{most: false, withApp: true} {
		on := parse(t, render(t, text, config.DefaultPath)[Dir+"/"+File(Watch)]).On
		names := on["workflow_run"].(map[string]any)["workflows"].([]any)
		if !slices.Contains(names, any(Title(Comment))) || (on["issues"] != nil) != pause {
			t.Errorf("watch starts on %v", on)
		}
	}
}
