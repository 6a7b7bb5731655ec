package workertest

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/shardline/shardline/internal/github/githubtest"
)

// message returns the job as Runner.Worker gets it from the server.
func (l *leg) message(ids githubtest.RuntimeJob, apiToken string) (string, error) {
	n, address := l.node, l.project.services.url
	variables := object{}
	for name, value := range map[string]string{
		"system.github.launch_endpoint": address, "system.github.results_endpoint": address, "system.github.job": n.ID,
		"DistributedTask.NewActionMetadata": "true", "DistributedTask.AllowRunnerContainerHooks": "true",
		"DistributedTask.UploadStepSummary":   "true",
		"DistributedTask.EnhancedAnnotations": "true", // or ::notice:: is no command
		"RunService.FixEmbeddedIssues":        "true", // or the annotations of a composite action are lost
	} {
		variables[name] = object{"value": value}
	}
	secrets := map[string]string{"system.github.token": apiToken, "github_token": apiToken}
	maps.Copy(secrets, n.secrets)
	for name, value := range secrets {
		variables[name] = object{"value": value, "isSecret": true}
	}
	contexts, err := contextData(l.contexts)
	if err != nil {
		return "", err
	}
	bothLevels := func(key string) []token {
		return slices.DeleteFunc([]token{n.workflow.Tokens[key], n.Tokens[key]}, func(t token) bool { return t == nil })
	}
	text, err := json.Marshal(object{
		"messageType": "RunnerJobRequest", "requestId": 1,
		"plan":     object{"planId": ids.RunBackendID, "planType": "actions", "version": 12},
		"timeline": object{"id": ids.JobBackendID},
		"jobId":    ids.JobBackendID, "jobName": "__default", "jobDisplayName": l.job.Name,
		"resources": object{"endpoints": []object{{
			"name": "SystemVssConnection", "url": address + "/",
			"authorization": object{"scheme": "OAuth", "parameters": object{"AccessToken": ids.Token}},
			"data":          object{"ResultsServiceUrl": l.project.Hub.ResultsURL()},
		}}},
		"variables": variables, "contextData": contexts, "fileTable": []string{n.run.Path},
		"environmentVariables": bothLevels("env"), "defaults": bothLevels("defaults"),
		"jobContainer": n.Tokens["container"], "jobOutputs": n.Tokens["outputs"], "steps": n.Steps,
	})
	return string(text), err
}

// contextData puts each context into the worker's form, in which a list or a dictionary carries its type.
func contextData(contexts object) (object, error) {
	text, err := json.Marshal(contexts)
	if err != nil {
		return nil, err
	}
	var plain object
	err = json.Unmarshal(text, &plain)
	for name, value := range plain {
		plain[name] = typed(value)
	}
	return plain, err
}

func typed(value any) any {
	items := []any{}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			items = append(items, typed(item))
		}
		return object{"t": 1, "a": items}
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, object{"k": key, "v": typed(value[key])})
		}
		return object{"t": 2, "d": items}
	default:
		return value
	}
}
