import * as core from '@actions/core'
import {createRequire} from 'node:module'

const AsyncFunction = (async () => {}).constructor

async function run() {
  core.getInput('github-token', {required: true})
  const script = new AsyncFunction('core', 'require', core.getInput('script', {required: true}))
  const result = await script(core, createRequire(`${process.cwd()}/`))
  core.setOutput('result', core.getInput('result-encoding') === 'string' ? String(result) : JSON.stringify(result))
}

run().catch(error => core.setFailed(`Unhandled error: ${error}`))
