// Chooses and fills in variables as Grafana does when a dashboard opens.
import { rangeUtil, stringToJsRegex } from '@grafana/data';
import { VariableSort } from '@grafana/schema';
import { variableOptions } from './prometheus.js';

const all = '$__all';
const reference = /\$\{([A-Za-z_]\w*)(?::([\w:]+))?\}|\$([A-Za-z_]\w*)/g;
const escapeRegex = (value) => value.replaceAll('\\', '\\\\\\\\').replace(/[$^*{}[\]'+?.()|]/g, '\\\\$&');

// A Scope is a time range and the variables' values.
class Scope {
  constructor(range, variables) {
    this.range = range;
    this.variables = variables;
  }

  with(name, variable) {
    return new Scope(this.range, { ...this.variables, [name]: variable });
  }

  // each gives a scope for each copy of a panel that repeats by a variable.
  each(name) {
    const variable = this.variables[name];
    const options = variable.value === all ? variable.options : [variable];
    return options.map(({ value, text }) => this.with(name, { ...variable, value, text }));
  }

  inTitle(title) {
    return this.#fill(title, (variable) => variable.text ?? variable.value);
  }

  inQuery(query) {
    return this.#fill(query, ({ value, options, allValue, multi, includeAll }, format) => {
      if (value === all) return allValue ?? `(${options.map((o) => escapeRegex(o.value)).join('|')})`;
      if (format === 'date:seconds') return Math.floor(value / 1000);
      if (format && format !== 'raw') throw new Error(`unknown variable format ${format}`);
      return !format && (multi || includeAll) ? escapeRegex(value) : value;
    });
  }

  #fill(text, format) {
    return text.replace(reference, (_, braced, how, bare) => {
      const variable = this.variables[braced ?? bare];
      if (!variable) throw new Error(`unknown variable $${braced ?? bare}`);
      return format(variable, how);
    });
  }
}

// openingScope gives each variable the option whose text is picked, else its saved
// value if that is on offer, else All, else the first.
export async function openingScope(dashboard, picks) {
  const range = rangeUtil.convertRawToRange(dashboard.time);
  const seconds = range.to.unix() - range.from.unix();
  let scope = new Scope(range, {
    __range: { value: `${seconds}s` },
    __range_s: { value: seconds },
    __from: { value: +range.from },
    __to: { value: +range.to },
  });
  for (const variable of dashboard.templating.list.filter((v) => v.type !== 'datasource')) {
    const offered = await offers(variable, scope);
    const fallback = variable.includeAll ? { value: all, text: 'All' } : (offered[0] ?? { value: '' });
    const pick = picks[variable.name];
    const choice = pick ? offered.find((o) => o.text === pick) : (offered.find((o) => o.value === variable.current?.value) ?? fallback);
    if (!choice) throw new Error(`$${variable.name} does not offer ${pick}`);
    scope = scope.with(variable.name, { ...variable, ...choice, options: offered });
  }
  return scope;
}

async function offers({ type, query = '', regex, sort }, scope) {
  if (type === 'textbox') return [{ value: query }];
  if (type === 'custom') return query.split(',').map((value) => ({ value: value.trim() }));
  if (type !== 'query') throw new Error(`unknown type of variable: ${type}`);

  const answers = await variableOptions(scope.inQuery(query), scope.range);
  const offered = answers.flatMap((answer) => {
    if (!regex) return { value: answer, text: answer };
    const match = stringToJsRegex(regex).exec(answer);
    if (!match) return [];
    const value = match.groups?.value ?? match[1];
    return { value, text: match.groups?.text ?? value };
  });
  const direction = { [VariableSort.naturalAsc]: 1, [VariableSort.naturalDesc]: -1 }[sort] ?? 0;
  return offered.sort((a, b) => direction * a.text.localeCompare(b.text, 'en', { numeric: true }));
}
