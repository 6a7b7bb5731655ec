import * as core from '@actions/core'
import {spawnSync} from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'

const folder = path.resolve(process.env.GITHUB_WORKSPACE, core.getInput('path'))
const origin = `${process.env.GITHUB_SERVER_URL}/${core.getInput('repository')}`
const credentials = Buffer.from(`x-access-token:${core.getInput('token')}`).toString('base64')
const header = `AUTHORIZATION: basic ${credentials}`

// As in the real action, the folder is a safe.directory for these commands only.
function tryGit(...args) {
  const settings = {'safe.directory': folder, 'http.extraheader': header, 'init.defaultBranch': 'main'}
  const env = {...process.env, GIT_TERMINAL_PROMPT: '0', GIT_CONFIG_COUNT: Object.keys(settings).length}
  Object.entries(settings).forEach(([key, value], i) => {
    Object.assign(env, {[`GIT_CONFIG_KEY_${i}`]: key, [`GIT_CONFIG_VALUE_${i}`]: value})
  })
  return spawnSync('git', args, {cwd: folder, env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit']})
}

function git(...args) {
  const {status, stdout} = tryGit(...args)
  if (status !== 0) throw new Error(`The process 'git' failed with exit code ${status}`)
  return stdout.trim()
}

function reusable() {
  if (!fs.existsSync(path.join(folder, '.git'))) return false
  if (tryGit('config', '--local', 'remote.origin.url').stdout.trim() !== origin) return false
  if (!core.getBooleanInput('clean')) return true
  if (tryGit('clean', '-ffdxq').status === 0 && tryGit('reset', '-q', '--hard', 'HEAD').status === 0) return true
  core.warning('Unable to clean or reset the repository. The repository will be recreated instead.')
  return false
}

// One call for each entry, so that the error names the file, as the real action's does.
function remove(entry) {
  try {
    if (!fs.lstatSync(entry).isDirectory()) return fs.unlinkSync(entry)
    for (const name of fs.readdirSync(entry)) remove(path.join(entry, name))
    fs.rmdirSync(entry)
  } catch (error) {
    throw error.code ? new Error(`File was unable to be removed ${error}`) : error
  }
}

function checkout() {
  core.setSecret(credentials)
  fs.mkdirSync(folder, {recursive: true})
  if (!reusable()) {
    core.info(`Deleting the contents of '${folder}'`)
    for (const name of fs.readdirSync(folder)) remove(path.join(folder, name))
    git('init', '-q')
    git('remote', 'add', 'origin', origin)
  }
  tryGit('config', '--local', '--unset-all', 'http.extraheader') // an earlier job's
  const depth = Number(core.getInput('fetch-depth'))
  const wanted = core.getInput('ref') || process.env.GITHUB_SHA
  const extent = depth > 0 ? `--depth=${depth}` : '+refs/heads/*:refs/remotes/origin/*'
  git('fetch', '-q', '--no-tags', 'origin', wanted, extent)
  const sparse = core.getMultilineInput('sparse-checkout')
  if (sparse.length > 0) {
    git('sparse-checkout', 'set', core.getBooleanInput('sparse-checkout-cone-mode') ? '--cone' : '--no-cone', ...sparse)
  } else if (fs.existsSync(path.join(folder, '.git/info/sparse-checkout'))) {
    git('sparse-checkout', 'disable')
  }
  git('checkout', '-q', '--force', 'FETCH_HEAD')
  if (core.getBooleanInput('persist-credentials')) git('config', 'http.extraheader', header)
  core.setOutput('commit', git('rev-parse', 'HEAD'))
}

try {
  checkout()
} catch (error) {
  core.setFailed(error.message)
}
