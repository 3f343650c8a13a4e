// Runs a dashboard's variables and time range with Grafana's own code.
import { locationUtil } from '@grafana/data';
import { setRunRequest } from '@grafana/runtime';
import * as scenes from '@grafana/scenes';

setRunRequest(() => {});
locationUtil.initialize({ config: { appSubUrl: '' }, getTimeRangeForUrl: () => ({}), getVariablesUrlParams: () => ({}) });

// newVariable reads a variable's JSON as Grafana's application does.
function newVariable(v) {
  const common = { name: v.name, label: v.label, hide: v.hide, skipUrlSync: v.skipUrlSync, value: v.current?.value ?? '' };
  const choice = { ...common, text: v.current?.text ?? '', isMulti: v.multi, includeAll: v.includeAll, defaultToAll: v.includeAll, allValue: v.allValue };
  switch (v.type) {
    case 'query':
      return new scenes.QueryVariable({ ...choice, query: v.query, regex: v.regex ?? '', sort: v.sort, refresh: v.refresh, datasource: v.datasource });
    case 'custom':
      return new scenes.CustomVariable({ ...choice, query: v.query });
    case 'datasource':
      return new scenes.DataSourceVariable({ ...choice, pluginId: v.query, defaultOptionEnabled: v.current?.value === 'default' });
    case 'textbox':
      return new scenes.TextBoxVariable(common);
  }
  throw new Error(`unknown type of variable: ${v.type}`);
}

// openScene opens a dashboard with the parameters of a URL, and waits for its variables.
export async function openScene(dashboard, parameters) {
  const variables = dashboard.templating.list.map(newVariable);
  const scene = new scenes.EmbeddedScene({
    $timeRange: new scenes.SceneTimeRange({ ...dashboard.time, timeZone: 'browser' }),
    $variables: new scenes.SceneVariableSet({ variables }),
    body: new scenes.SceneFlexLayout({ children: [] }),
  });
  for (const { urlSync } of [scene.state.$timeRange, ...variables]) {
    const given = urlSync.getKeys().filter((key) => parameters.has(key)).map((key) => [key, parameters.getAll(key)]);
    urlSync.updateFromUrl(Object.fromEntries(given.map(([key, values]) => [key, values.length > 1 ? values : values[0]])));
  }
  scene.activate();
  await settled(scene);
  return scene;
}

export const variablesOf = (scene) => scene.state.$variables.state.variables;

async function settled(scene) {
  const waiting = (v) => scene.state.$variables.isVariableLoadingOrWaitingToUpdate(v);
  do {
    await new Promise(requestAnimationFrame);
  } while (variablesOf(scene).some(waiting));
  const failed = variablesOf(scene).find((v) => v.state.error);
  if (failed) throw new Error(`$${failed.state.name}: ${failed.state.error.message ?? failed.state.error}`);
}

// zoomInAndOut goes to a time range with no samples, and back.
export async function zoomInAndOut(scene) {
  const { $timeRange } = scene.state;
  const { from, to } = $timeRange.state;
  for (const range of [{ from: '2002-01-01T00:00:00.000Z', to: '2002-01-02T00:00:00.000Z' }, { from, to }]) {
    $timeRange.urlSync.updateFromUrl(range);
    await settled(scene);
  }
}

// copiesOf returns a part of the scene for each copy of a panel that repeats by a variable.
export function copiesOf(scene, name) {
  const { options, isMulti, includeAll } = scenes.sceneGraph.lookupVariable(name, scene).state;
  const children = options.map(({ value, label }) => new scenes.SceneFlexItem({
    $variables: new scenes.SceneVariableSet({ variables: [new scenes.LocalValueVariable({ name, value, text: label, isMulti, includeAll })] }),
  }));
  scene.state.body.setState({ children: [...scene.state.body.state.children, ...children] });
  return children;
}

export const interpolate = scenes.sceneGraph.interpolate;
export const rangeOf = (part) => scenes.sceneGraph.getTimeRange(part).state.value;
