// Stands in for actions/upload-artifact, with the inputs that shardline's workflows use.
const {default: artifacts} = require('@actions/artifact')
const core = require('@actions/core')
const glob = require('@actions/glob')
const fs = require('node:fs')
const path = require('node:path')

async function upload() {
  const globber = await glob.create(core.getInput('path'), {excludeHiddenFiles: true})
  const files = (await globber.glob()).filter(file => fs.statSync(file).isFile())
  if (files.length === 0) {
    if (core.getInput('if-no-files-found') === 'error') throw new Error('no files were found')
    return
  }
  const [root] = globber.getSearchPaths()
  await artifacts.uploadArtifact(core.getInput('name'), files, root === files[0] ? path.dirname(root) : root)
}

upload().catch(core.setFailed)
