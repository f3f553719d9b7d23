id: survival
revision: 1
parents: [shell]
