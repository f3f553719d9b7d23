id: shell
revision: 1
docker: {image: 'shell:1', memory: 16M, cpu: 0.01}
command: [sh, run.sh]
environment: {PASSWORD: '${secret.DB}'}
