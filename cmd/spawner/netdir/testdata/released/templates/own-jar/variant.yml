id: own-jar
revision: 1
docker: {memory: 1G, cpu: 1}
software: {name: paper, minecraft: 1.21.4}
