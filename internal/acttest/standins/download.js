// Stands in for actions/download-artifact, with the inputs that shardline's workflows use.
const {default: artifacts} = require('@actions/artifact')
const core = require('@actions/core')
const {minimatch} = require('minimatch')
const path = require('node:path')

async function download() {
  const name = core.getInput('name')
  const {artifacts: all} = await artifacts.listArtifacts()
  const wanted = all.filter(artifact => minimatch(artifact.name, name || core.getInput('pattern') || '*'))
  if (name && wanted.length === 0) throw new Error(`there is no artifact ${name}`)
  const merge = wanted.length === 1 || core.getInput('merge-multiple') === 'true'
  for (const artifact of wanted) {
    await artifacts.downloadArtifact(artifact.id, {path: path.join(core.getInput('path'), merge ? '' : artifact.name)})
  }
}

download().catch(core.setFailed)
