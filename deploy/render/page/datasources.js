// Stands in for the module from which Grafana's variables get their data sources.
import { variableOptions } from './prometheus.js';

// The default is not the first by name, so that a dashboard must ask for it.
const sources = [{ name: 'another', uid: 'another' }, { name: 'benchtail', uid: 'benchtail' }];

export const getDataSourceInstanceList = async () => sources;
export const getDefaultDataSourceInstanceListItem = async () => sources[1];
export const getDataSourceInstance = async () => ({
  type: 'prometheus',
  metricFindQuery: async (query, { scopedVars }) => (await variableOptions(query, scopedVars.__sceneObject.value.valueOf())).map((text) => ({ text })),
});
