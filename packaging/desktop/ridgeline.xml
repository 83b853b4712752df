<?xml version="1.0" encoding="UTF-8"?>
<!-- Ridgeline's own files are told by their content, since other programs use .trace and .db too. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-ridgeline-trace">
    <comment>Ridgeline trace</comment>
    <icon name="ridgeline"/>
    <magic priority="80">
      <match type="string" offset="0" value="Ridgeline trace\n"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-ridgeline-library">
    <comment>Ridgeline library</comment>
    <icon name="ridgeline"/>
    <sub-class-of type="application/vnd.sqlite3"/>
    <magic priority="80">
      <match type="string" offset="0" value="SQLite format 3">
        <match type="string" offset="68" value="Rdgl"/>
      </match>
    </magic>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TFLite model</comment>
    <glob pattern="*.tflite"/>
    <magic priority="50">
      <match type="string" offset="4" value="TFL3"/>
    </magic>
  </mime-type>
</mime-info>
