// Plays with mineflayer bots. Each line of input is an order for one of them, and each line on descriptor 3 is what befell one.
const fs = require('node:fs')
const mineflayer = require('mineflayer')
const readline = require('node:readline')

const bots = new Map()

function report (bot, kind, text = '') {
  fs.writeSync(3, JSON.stringify({ bot, kind, text, at: Math.round(performance.now() * 1e6) }) + '\n')
  console.log(new Date().toISOString(), bot, kind, text)
}

function join (name, { endpoint, protocol, transferred }) {
  const [host, port] = endpoint.split(':')
  const bot = mineflayer.createBot({
    host,
    port: Number(port),
    username: name,
    auth: 'offline',
    version: mineflayer.testedVersions.findLast(version => protocolOf(version) === protocol) ?? `with protocol ${protocol}`,
    viewDistance: 2,
    physicsEnabled: false,
    logErrors: false,
    checkTimeoutInterval: 600000
  })
  // Mineflayer's own "spawn" is for the first server only.
  bot.on('login', () => bot.once('forcedMove', () => report(name, 'spawned')))
  bot.on('messagestr', text => report(name, 'read', text))
  bot.on('kicked', reason => report(name, 'kicked', plain(bot, reason)))
  bot.on('error', error => report(name, 'failed', error.message))
  const ended = reason => report(name, 'disconnected', reason)
  bot.on('end', ended)
  // Mineflayer follows no Transfer packet by itself. Mojang's client hangs up, and logs in again with another intent.
  bot._client.on('transfer', to => {
    report(name, 'transferred', `${to.host}:${to.port}`)
    bot.off('end', ended).once('end', () => join(name, { endpoint: `${to.host}:${to.port}`, protocol, transferred: true })).quit()
  })
  if (transferred) {
    const write = bot._client.write.bind(bot._client)
    bot._client.write = (packet, fields) => write(packet, packet === 'set_protocol' ? { ...fields, nextState: 3 } : fields)
  }
  answerEveryServer(bot._client)
  bots.set(name, bot)
}

// If a server dies while it configures a client, the next one asks again. Mineflayer would answer only the first.
function answerEveryServer (client) {
  client.prependListener('select_known_packs', () => {
    if (client.listenerCount('select_known_packs') === 1) {
      client.write('select_known_packs', { packs: [] })
    }
  })
}

function protocolOf (version) {
  return require('minecraft-data').versionsByMinecraftVersion.pc[version].version
}

function plain (bot, component) {
  return require('prismarine-chat')(bot.registry).fromNotch(component).toString()
}

// Between two servers a client has no chat.
function say (name, { text }) {
  const bot = bots.get(name)
  if (bot._client.state !== 'play') {
    bot.once('forcedMove', () => say(name, { text }))
    return
  }
  report(name, 'said', text)
  bot.chat(text)
}

function hit (name) {
  const bot = bots.get(name)
  const opponent = bot.nearestEntity(entity => entity.type === 'player')
  if (opponent && bot._client.state === 'play') {
    bot.attack(opponent)
  }
}

function quit (name) {
  bots.get(name).quit()
}

readline.createInterface({ input: process.stdin })
  .on('line', line => {
    const order = JSON.parse(line)
    const act = { join, say, hit, quit }[order.verb]
    act(order.bot, order)
  })
  .on('close', () => process.exit())
