// Runs a panel's transformations and field options, with Grafana's own code.
import * as grafana from '@grafana/data';
import { lastValueFrom } from 'rxjs';
import { queryFrames } from './prometheus.js';
import { interpolate } from './scene.js';

export const theme = grafana.createTheme({ colors: { mode: 'light' } });

// Grafana's application fills these registries; the packages ship them empty.
grafana.standardTransformersRegistry.setInit(() =>
  [...new Set(Object.values(grafana.standardTransformers))].map((t) => ({ id: t.id, name: t.name, transformation: async () => t }))
);

const standardOptions = ['unit', 'decimals', 'min', 'max', 'displayName', 'color', 'links', 'mappings', 'thresholds', 'noValue'];
const customOptions = [
  'drawStyle', 'lineWidth', 'lineStyle', 'lineInterpolation', 'fillOpacity', 'fillBelowTo', 'showPoints', 'pointSize',
  'spanNulls', 'insertNulls', 'stacking', 'hideFrom', 'axisSoftMin', 'axisSoftMax', 'axisPlacement', 'cellOptions', 'width',
  'hidden', 'hideFrom.viz', 'wrapHeaderText', 'minWidth', 'align',
];
const fieldOption = (path, isCustom) => ({
  id: isCustom ? `custom.${path}` : path,
  name: path,
  path,
  isCustom,
  process: grafana.identityOverrideProcessor,
  shouldApply: (field) => field.type !== grafana.FieldType.time,
});
const fieldConfigRegistry = new grafana.FieldConfigOptionsRegistry(() => [
  ...standardOptions.map((path) => fieldOption(path, false)),
  ...customOptions.map((path) => fieldOption(path, true)),
]);

// rejectUnknown throws on what Grafana's code would skip in silence.
function rejectUnknown(kind, registry, uses) {
  const unknown = uses.find(({ id }) => !registry.getIfExists(id));
  if (unknown) throw new Error(`unknown ${kind} ${unknown.id}`);
}

// panelFrames returns the frames that a panel draws, without the empty ones.
export async function panelFrames({ targets, transformations = [], fieldConfig: { defaults, overrides = [] } }, part) {
  rejectUnknown('transformation', grafana.standardTransformersRegistry, transformations);
  rejectUnknown('field matcher', grafana.fieldMatchers, overrides.map((o) => o.matcher));
  rejectUnknown('field option', fieldConfigRegistry, overrides.flatMap((o) => o.properties));

  // JSON has null for the lowest threshold, which Grafana reads as this.
  for (const { id, value } of overrides.flatMap((o) => o.properties)) {
    if (id === 'thresholds') value.steps[0].value = -Infinity;
  }

  const answers = await Promise.all(targets.map((target) => queryFrames(target, part)));
  const data = await lastValueFrom(grafana.transformDataFrame(transformations, answers.flat()));
  const custom = { drawStyle: 'line', lineWidth: 1, pointSize: 5, ...defaults.custom };
  const fieldConfig = { defaults: { color: { mode: 'palette-classic' }, ...defaults, custom }, overrides };
  const replaceVariables = (text, scopedVars, format) => interpolate(part, text, scopedVars, format);
  const frames = grafana.applyFieldOverrides({ data, fieldConfig, fieldConfigRegistry, theme, timeZone: 'browser', replaceVariables });
  grafana.cacheFieldDisplayNames(frames);
  return frames.filter((frame) => frame.length > 0);
}
