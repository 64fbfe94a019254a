// A Sparkplug edge node, played by Eclipse Tahu's client: node edge_node.js BROKER_PORT
//
// Each line of input is {method, arguments} for that client. The last births are repeated on a
// reconnect and on a request, as a real node would.
const sparkplug = require('sparkplug-client');
const readline = require('readline');

const client = sparkplug.newClient({
  serverUrl: `tcp://127.0.0.1:${process.argv[2]}`, username: '', password: '', groupId: 'plant', edgeNode: 'edge',
  clientId: 'edge', version: 'spBv1.0',
});
const births = new Map();
const call = ({method, arguments: given}) => client[method](...JSON.parse(JSON.stringify(given)));

client.on('error', () => {});
client.on('birth', () => {
  births.forEach(call);
  console.log('connected');
});
client.on('ncmd', payload => {
  if (payload.metrics.some(metric => metric.name === 'Node Control/Rebirth' && metric.value)) births.forEach(call);
});
readline.createInterface({input: process.stdin}).on('line', line => {
  const command = JSON.parse(line);
  if (command.method.endsWith('Birth')) births.set(command.method, command);
  call(command);
}).on('close', () => process.exit());
