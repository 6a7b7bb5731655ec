// Package workertest runs the real action.yml, and the workflows that init writes, on GitHub's own Runner.Worker: on
// the demo, against the stand-in GitHub, in a network namespace that has nothing but loopback.
//
//	p := workertest.NewProject(t, workertest.OneShardEach)
//	p.Only("pr", workflows.Comment)
//	pull := p.OpenPull(workertest.Files{"tinyllm/text.py": "..."})
//	p.Wait("pr").Want(workertest.Conclusions{"plan": "failure"})
//	p.Comment(pull.Number, "maintainer", "/tag-and-rerun-ci")
//	run := p.Wait("pr") // the second attempt
//	run.Says("pr verdict", "Green")
//
// The package that holds such tests must call [Main]. .ci/install installs what they need; without it they skip.
//
// # What is real
//
// GitHub's own are the worker, which runs a job's steps, the workflow parser, the expression evaluator and the
// artifact client. Docker is real too. The rest is a reading of GitHub's documentation: which event starts which
// workflow, the order of jobs, concurrency groups, the REST API and the artifact service (package githubtest), the
// actions under js/actions, and the Kubernetes hook.
//
// A matrix may have only "include", a reusable workflow passes on no outputs, and a trigger's paths are not looked at.
//
// # Starting and watching runs
//
// [Project.OpenPull], [Project.Push], [Project.Label], [Project.Comment], [Project.Merge], [Project.Commit],
// [Project.Queue], [Project.Schedule] and [Project.Dispatch] do what a user or the clock would, and return at once.
// Re-runs, dispatches and cancels start and stop jobs, whether a job asks through the API or a test through
// [Project.Hub], as in p.Hub.Cancel(run.ID, "maintainer"). Every workflow listens to its events unless [Project.Only]
// narrows them. A job costs some seconds of processor time, so narrow them, and keep the demo small.
//
// [Project.Wait] returns a workflow's attempts one after another, each when it has ended; [Project.Next] when it has
// started. [Project.Settle] waits until nothing runs. Jobs and tests meet in the folder $SHARED: see [Project.WaitFor].
// A test that fails prints the logs of all its jobs.
//
// # Runners
//
// A job gets a new host with a new name, unless [Project.AddRunner] or [Project.AddCluster] has claimed its labels.
// Those give runners that keep their files, run as another user than root, have Docker, or start pods. Any image
// can be pulled, and holds this machine's /usr. One whose name has "/private/" needs [RegistryPassword], or on ghcr.io
// a job's token with "packages: read".
//
// # Faults
//
// [Project.Plant] loses or stops a runner, or fails a pod. The stand-in has the others: p.Hub.FailTransfer for
// artifacts, and p.Hub.Fail for the REST API.
package workertest
