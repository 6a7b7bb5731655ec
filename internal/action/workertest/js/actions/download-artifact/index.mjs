import artifacts from '@actions/artifact'
import * as core from '@actions/core'
import {minimatch} from 'minimatch'
import path from 'node:path'

async function find() {
  const name = core.getInput('name')
  if (name) return [(await artifacts.getArtifact(name)).artifact]
  const listed = await artifacts.listArtifacts({latest: true})
  return listed.artifacts.filter(artifact => minimatch(artifact.name, core.getInput('pattern') || '*'))
}

async function download() {
  const folder = path.resolve(process.env.GITHUB_WORKSPACE, core.getInput('path'))
  const found = await find()
  const merge = found.length === 1 || core.getBooleanInput('merge-multiple')
  for (const {id, name, digest} of found) {
    await artifacts.downloadArtifact(id, {path: merge ? folder : path.join(folder, name), expectedHash: digest})
  }
  core.info(`Total of ${found.length} artifact(s) downloaded`)
  core.setOutput('download-path', folder)
}

download().catch(error => core.setFailed(`Unable to download artifact(s): ${error.message}`))
