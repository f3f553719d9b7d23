id: velocity
revision: 1
docker: {memory: 1G, cpu: 1}
software: {name: velocity, url: "https://example.com/velocity.jar"}
