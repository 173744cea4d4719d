name: release-example

plugins:
  - name: vyper
  - name: foundry
