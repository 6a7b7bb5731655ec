// Plays the k8s package of actions/runner-container-hooks in the mode kubernetes-novolume, with the same messages.
// The pod is a folder, which each step enters through a mount namespace. It shares no files with the runner:
//
//   - _work is copied into the pod once, so the runner never sees a checkout, and finds no local action.
//   - _temp is copied into the pod before each step.
//   - The files of GITHUB_OUTPUT and its kin are copied back, only after a step that succeeded.
//   - /github is filled once, only for a job with volumes, and before the worker has written the event to it.
//   - A signal ends the hook, and the step goes on in the pod.
const {execFileSync, spawn} = require('node:child_process')
const {once} = require('node:events')
const fs = require('node:fs')
const path = require('node:path')

const {env} = process
const work = path.dirname(env.RUNNER_WORKSPACE)
const runner = path.dirname(work)
const root = path.join(runner, 'pod/root')
const running = path.join(runner, 'pod/running') // holds the pod's variables, for as long as it lives
const pod = `${env.RUNNER_NAME}-workflow`

function copy(from, to) {
  fs.mkdirSync(to, {recursive: true})
  execFileSync('cp', ['-R', '--preserve=mode', `${from}/.`, to])
}

async function mayPull({image, registry}) {
  const headers = {authorization: `Basic ${btoa(`${registry?.username}:${registry?.password}`)}`}
  return (await fetch(`${env.WORKERTEST_REGISTRY}?image=${encodeURIComponent(image)}`, {headers})).ok
}

async function prepareJob({args: {container}, responseFile}) {
  if (env.WORKERTEST_POD_FAULT === 'pod-not-created') {
    throw new Error(`failed to create job pod: pods "${pod}" is forbidden: exceeded quota (reason: Forbidden)`)
  }
  if (env.WORKERTEST_POD_FAULT === 'pod-not-online' || !(await mayPull(container))) {
    const cause = `Pod ${pod} is unhealthy with phase status Pending: backoff timeout`
    throw new Error(`pod failed to come online with error: ${cause}`)
  }
  copy(path.join(__dirname, 'image'), root)
  copy(work, `${root}/__w`)
  fs.mkdirSync(`${root}/github`)
  if (container.userMountVolumes.length > 0) {
    for (const name of ['home', 'workflow']) copy(`${work}/_temp/_github_${name}`, `${root}/github/${name}`)
  }
  for (const volume of container.userMountVolumes) copy(volume.sourceVolumePath, root + volume.targetVolumePath)
  const variables = {
    CI: 'true', ...container.environmentVariables, GITHUB_ACTIONS: 'true', HOME: '/root',
    PATH: env.WORKERTEST_IMAGE_PATH, SHARED: env.SHARED, WORKERTEST_JOB: env.WORKERTEST_JOB, WORKERTEST_IN_POD: '1',
  }
  fs.writeFileSync(running, JSON.stringify([...assignments(variables), ...JSON.parse(env.WORKERTEST_POD_ENV)]))
  const context = {container: {image: container.image, ports: {}}}
  fs.writeFileSync(responseFile, JSON.stringify({state: {jobPod: pod}, context, isAlpine: false}))
}

const assignments = variables => Object.entries(variables ?? {}).map(([name, value]) => `${name}=${value}`)
const quote = text => `'${text.replaceAll("'", "'\\''")}'`

async function runScriptStep({args}) {
  if (!fs.existsSync(running)) throw new Error('unable to upgrade connection: container not found ("job")')
  copy(`${work}/_temp`, `${root}/__w/_temp`)
  const script = `/__w/_temp/${crypto.randomUUID()}.sh`
  const command = [args.entryPoint, ...args.entryPointArgs].join(' ') // the worker has quoted them
  fs.writeFileSync(root + script, [
    'rm "$0"',
    `PATH=${[...args.prependPath.map(quote), '$PATH'].join(':')}`,
    `cd ${quote(args.workingDirectory)}`,
    `exec env ${assignments(args.environmentVariables).map(quote).join(' ')} ${command}`,
  ].join('\n'))
  const inPod = ['env', '-i', ...JSON.parse(fs.readFileSync(running)), 'sh', '-e', script]
  const step = spawn('bash', [path.join(__dirname, 'enter-pod.sh'), root, `${runner}/externals`, ...inPod], {
    detached: true, stdio: ['ignore', 'pipe', 'ignore'],
  })
  step.stdout.pipe(process.stdout)
  const [status] = await once(step, 'close')
  if (status !== 0) {
    const cause = `error executing command [sh -e ${script}], exit code ${status}`
    throw new Error(`failed to run script step: command terminated with non-zero exit code: ${cause}`)
  }
  copy(`${root}/__w/_temp/_runner_file_commands`, `${work}/_temp/_runner_file_commands`)
}

async function serve(request) {
  const cleanupJob = () => fs.rmSync(running, {force: true})
  const command = {prepare_job: prepareJob, run_script_step: runScriptStep, cleanup_job: cleanupJob}[request.command]
  if (!command) throw new Error(`Command not recognized: ${request.command}`)
  await command(request)
}

serve(JSON.parse(fs.readFileSync(0))).catch(error => {
  console.log(`::error::${error}`)
  process.exitCode = 1
})
