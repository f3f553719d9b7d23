off='Automatic saving is now disabled'
while read -r line && [ "$line" != stop ]; do
  case $line in
    save-off) echo "$off"; off='Saving is already turned off' ;;
    save-all*) echo 'Saved the game' ;;
    save-on) off='Automatic saving is now disabled' ;;
    build\ *) echo "${line#build }" >> world/built.txt ;;
    *) echo "heard $line" ;;
  esac
done
