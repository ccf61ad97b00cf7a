<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-squeak-image">
    <comment>Smalltalk image</comment>
    <glob pattern="*.image"/>
    <!-- A file starts with its format number. -->
    <magic priority="40">
      <match type="big32" offset="0" value="6502"/>
      <match type="little32" offset="0" value="6502"/>
      <match type="little32" offset="0" value="6504"/>
      <match type="little32" offset="0" value="6505"/>
      <match type="little32" offset="0" value="6521"/>
      <match type="little32" offset="0" value="7033"/>
      <match type="little32" offset="0" value="68021"/>
      <match type="little32" offset="0" value="68533"/>
    </magic>
  </mime-type>
</mime-info>
