printf %s "$SPAWNER_TOKEN" > token
printf %s "$PASSWORD" > password
echo "logged in with $PASSWORD"
. ./console.sh
