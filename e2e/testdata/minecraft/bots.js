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
  bot._client.on('tile_entity_data', ({ nbtData }) => report(name, 'saw', signText(bot, nbtData)))
  bot._client.on('open_window', ({ windowId }) => { bot.menu = windowId })
  bot._client.on('window_items', ({ windowId, items }) => windowId > 0 && report(name, 'saw', JSON.stringify(items.filter(isItem))))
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

function signText (bot, data) {
  const lines = data?.value.front_text?.value.messages.value
  return lines?.value.map(value => plain(bot, lines.type === 'string' ? value : { type: lines.type, value })).join('|') ?? ''
}

function isItem (slot) {
  return slot.itemCount > 0
}

// It right-clicks the block at "x y z".
function touch (name, { text }) {
  const [x, y, z] = text.split(' ').map(Number)
  const cursor = { cursorX: 0.5, cursorY: 0.5, cursorZ: 0.5, insideBlock: false, worldBorderHit: false }
  bots.get(name)._client.write('block_place', { hand: 0, location: { x, y, z }, direction: 1, sequence: 0, ...cursor })
}

function use (name) {
  bots.get(name).activateItem()
}

// It clicks a slot of the open menu.
function click (name, { text }) {
  const bot = bots.get(name)
  const cursorItem = bot.registry.version['>=']('1.21.5') ? undefined : { itemCount: 0 }
  bot._client.write('window_click', { windowId: bot.menu, stateId: 0, slot: Number(text), mouseButton: 0, mode: 0, changedSlots: [], cursorItem })
}

function quit (name) {
  bots.get(name).quit()
}

readline.createInterface({ input: process.stdin })
  .on('line', line => {
    const order = JSON.parse(line)
    const act = { join, say, hit, touch, use, click, quit }[order.verb]
    act(order.bot, order)
  })
  .on('close', () => process.exit())
