// Collects the links of a panel, and checks where they lead.
import { rangeOf, variablesOf } from './scene.js';

// linksOf returns the links of the first value in each field that can be clicked.
export function linksOf(panel, frames) {
  const clickable = (field) => panel.type === 'table' || (field.type === 'number' && !field.config.custom?.hideFrom?.tooltip);
  return frames.flatMap((frame) => frame.fields.filter(clickable).flatMap((field) => {
    const valueRowIndex = field.values.findIndex((value) => value != null && value !== '');
    if (valueRowIndex < 0) return [];
    return (field.getLinks?.({ valueRowIndex }) ?? []).map(({ title, href }) => ({ title, href, value: field.values[valueRowIndex] }));
  }));
}

// unmet lists the choices that a link has made, and that the dashboard does not offer.
export function unmet(scene, parameters) {
  const problems = [];
  for (const [key, value] of parameters) {
    if (key === 'from' && /^\d+$/.test(value) && +rangeOf(scene).from !== +value) problems.push(`the time range does not start at ${value}`);
    if (key === 'from' && !/^(\d+|now.*|\d{4}-.*Z)$/.test(value)) problems.push(`${value} is no time`);
    if (!key.startsWith('var-') || ['All', '$__all', ''].includes(value)) continue;
    const { state } = variablesOf(scene).find((v) => `var-${v.state.name}` === key) ?? {};
    if (!state) problems.push(`there is no ${key}`);
    else if (![state.value].flat().includes(value) || state.options?.every((o) => o.value !== value)) problems.push(`${key} does not offer ${value}`);
  }
  return problems;
}
