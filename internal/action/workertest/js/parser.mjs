// GitHub's workflow parser and expression evaluator as a service: one JSON request a line, one answer a line.
import {data, Evaluator, Lexer, Parser} from '@actions/expressions'
import {convertWorkflowTemplate, NoOperationTraceWriter, parseWorkflow} from '@actions/workflow-parser'
import readline from 'node:readline'
import YAML from 'yaml'

const [SEQUENCE, MAPPING, EXPRESSION] = [1, 2, 3]

async function read(name, content) {
  const {context, value} = parseWorkflow({name, content}, new NoOperationTraceWriter())
  const model = await convertWorkflowTemplate(context, value)
  if (model.errors) throw new Error(model.errors.map(error => error.Message).join('\n'))
  return {model, root: JSON.parse(JSON.stringify(value))}
}

const fields = token => Object.fromEntries((token?.map ?? []).map(pair => [pair.Key, pair.Value]))

// The model lacks some keys, so those come from the tokens.
async function parse({name, content}) {
  const known = content.replace(/^cache-mode:.*$/m, '') // a key that is newer than the parser
  await read(name, known)
  // The parser keeps the indentation of a block scalar that holds an expression. JSON has none.
  const plain = YAML.parse(known, {maxAliasCount: -1})
  const {model, root} = await read(name, JSON.stringify(plain, null, 1))
  const tokens = fields(root)
  const jobs = model.jobs.map(job => {
    const id = job.id.value
    const own = fields(fields(tokens.jobs)[id])
    return {
      id,
      name: String(plain.jobs[id].name ?? id),
      needs: job.needs?.map(need => need.value),
      if: {type: EXPRESSION, expr: job.if.expression},
      uses: job.ref?.value,
      tokens: own,
      steps: job.steps?.map((step, i) => stepMessage(step, fields(own.steps.seq[i]))),
    }
  })
  return {name: plain.name ?? name, on: model.events, tokens, jobs}
}

// stepMessage is a step as Runner.Worker wants it.
function stepMessage(step, tokens) {
  const script = {script: tokens.run, shell: tokens.shell, workingDirectory: tokens['working-directory']}
  const given = Object.entries(script).filter(([, token]) => token !== undefined)
  return {
    type: 'action',
    id: crypto.randomUUID(),
    name: step.id,
    contextName: step.id,
    displayNameToken: tokens.name,
    condition: step.if.expression,
    continueOnError: tokens['continue-on-error'],
    timeoutInMinutes: tokens['timeout-minutes'],
    environment: tokens.env,
    reference: reference(tokens.uses),
    inputs: tokens.uses ? tokens.with : {type: MAPPING, map: given.map(([Key, Value]) => ({Key, Value}))},
  }
}

function reference(uses) {
  if (!uses) return {type: 'script'}
  if (uses.startsWith('./')) return {type: 'repository', repositoryType: 'self', path: uses}
  const [location, ref] = uses.split('@')
  const [owner, repository, ...path] = location.split('/')
  return {type: 'repository', repositoryType: 'GitHub', name: `${owner}/${repository}`, ref, path: path.join('/')}
}

function evaluate({token, contexts, status}) {
  const functions = Object.entries(status ?? {}).map(([name, holds]) => (
    {name, minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(holds)}
  ))
  const values = JSON.parse(JSON.stringify(contexts), data.reviver)
  const visit = part => {
    switch (part?.type) {
      case SEQUENCE:
        return (part.seq ?? []).map(visit)
      case MAPPING:
        return Object.fromEntries((part.map ?? []).map(pair => [visit(pair.Key), visit(pair.Value)]))
      case EXPRESSION: {
        const tree = new Parser(new Lexer(part.expr).lex().tokens, Object.keys(contexts), functions).parse()
        const result = new Evaluator(tree, values, new Map(functions.map(f => [f.name, f]))).evaluate()
        return JSON.parse(JSON.stringify(result, data.replacer))
      }
      default:
        return part
    }
  }
  return visit(token)
}

async function serve() {
  for await (const line of readline.createInterface({input: process.stdin})) {
    const request = JSON.parse(line)
    try {
      console.log(JSON.stringify({value: await (request.parse ? parse(request.parse) : evaluate(request))}))
    } catch (error) {
      console.log(JSON.stringify({error: error.message}))
    }
  }
}

serve()
