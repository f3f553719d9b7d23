id: image
revision: 1
docker: {image: "itzg/minecraft-server:java21", memory: 1G, cpu: 1}
configurator: paper_velocity
environment: {TYPE: PAPER, VERSION: 1.21.4}
plugins: {chat: {modrinth: chat}}
