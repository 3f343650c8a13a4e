import { join } from 'node:path';
import { build } from 'esbuild';

// The ES module builds import names that their peers lack; the CommonJS builds link.
const commonJS = {
  name: 'commonjs',
  setup(b) {
    b.onResolve({ filter: /^@grafana\/plugin-compat\/datasources$/ }, () => ({ path: join(import.meta.dirname, 'page/datasources.js') }));
    b.onResolve({ filter: /^(@grafana\/|react-router-dom$)/ }, ({ path, kind, resolveDir }) =>
      kind === 'import-statement' ? b.resolve(path, { kind: 'require-call', resolveDir }) : undefined
    );
  },
};

// bundle returns the script and the style sheet of the page.
export async function bundle() {
  const { outputFiles } = await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: ['page/dashboard.jsx'],
    outdir: 'out',
    write: false,
    bundle: true,
    jsx: 'automatic',
    define: { 'process.env.NODE_ENV': '"production"', global: 'globalThis' },
    loader: { '.ttf': 'empty' },
    plugins: [commonJS],
    logLevel: 'error',
  });
  const output = (extension) => outputFiles.find((file) => file.path.endsWith(extension)).text;
  return { script: output('.js'), style: output('.css') };
}
