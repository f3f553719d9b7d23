// Prints the packets' numbers in each version of Minecraft that both the bots and the test proxy speak.
const { pc } = require('minecraft-data/data')
const { testedVersions } = require('mineflayer/lib/version')

function numbers (packets) {
  return Object.entries(packets.types.packet[1][0].type[1].mappings).map(([number, name]) => [name, Number(number)])
}

const protocols = testedVersions.slice(testedVersions.indexOf('1.21.3')).map(name => {
  const { toClient, toServer } = pc[name].protocol.play
  return [pc[name].version.version, Object.fromEntries([...numbers(toClient), ...numbers(toServer)])]
})
console.log(JSON.stringify(Object.fromEntries(protocols)))
