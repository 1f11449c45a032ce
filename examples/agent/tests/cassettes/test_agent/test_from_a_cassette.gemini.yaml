# Synthetic: recorded from a loopback gemini-mock that played ../../scripts/stand_in.yaml, not from Gemini.
interactions:
- request:
    body: '{"contents": [{"parts": [{"text": "Do I need a coat in Oslo?"}], "role": "user"}], "systemInstruction": {"parts": [{"text": "You report the weather. Today is 2027-01-02."}], "role": "user"}, "tools": [{"functionDeclarations": [{"description": "The temperature in a city now.", "name": "get_weather", "parameters_json_schema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}}]}], "generationConfig": {"thinkingConfig": {"include_thoughts": true, "thinking_level": "LOW"}}}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:41047/v1/models/gemini-3.8-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: "data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"That depends on the temperature.\",\"thought\":true}],\"role\":\"model\"},\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":68,\"totalTokenCount\":76,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":68}],\"thoughtsTokenCount\":8,\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"hDV7gXTpMMPMmRkA1iUqQvY\"}\r\n\r\n\
        data: {\"candidates\":[{\"content\":{\"parts\":[{\"functionCall\":{\"name\":\"get_weather\",\"args\":{\"city\":\"Oslo\"},\"id\":\"0231m4vc\"},\"thoughtSignature\":\"EqsCCqgC/ZEqEE1Ycyme9N8/zCp65BmshQ8XpkBoeN2FN6NV1hwu40PUxHWOqRCUFtQh+/+/u5C5geB+qByAn7z7MVCbE3Oix0TDPGD9BCDTyPh5w7RXqk3/qASUz9K569UBRgKt5c8YIfXB1LK4WuWTfRRX4ll3tYN66AG8vt1KxsbyHz7F3748zmnb0Hj+Ip2uVSuDX07P3AWs9qFxIGC+dJk23mw5V2YbRojFtCw/HrTGV1FB1EZ1/XJITTW8v2nixOTt5NGPxK7W28Sj/PavSTjHf0YbKXYyY4iTfwoFbDdjx6Nveg3I9QsTv0LGRq1s4HQ1W7fjHTzhxQyZDSWR5PlircYZJjJThKSKxOVJUgmbOaDeIvfoETOSebZfZJD6fkGbtL+vmuR82Sg=\"}],\"role\":\"model\"},\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":68,\"candidatesTokenCount\":7,\"totalTokenCount\":83,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":68}],\"thoughtsTokenCount\":8,\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"hDV7gXTpMMPMmRkA1iUqQvY\"}\r\n\r\n\
        data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"\"}],\"role\":\"model\"},\"finishReason\":\"STOP\",\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":68,\"candidatesTokenCount\":7,\"totalTokenCount\":83,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":68}],\"thoughtsTokenCount\":8,\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"hDV7gXTpMMPMmRkA1iUqQvY\"}\r\n\r\n"
    gemini_mock:
      format: 1
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
- request:
    body: '{"contents": [{"parts": [{"text": "Do I need a coat in Oslo?"}], "role": "user"}, {"parts": [{"text": "That depends on the temperature.", "thought": true}, {"functionCall": {"id": "0231m4vc", "args": {"city": "Oslo"}, "name": "get_weather"}, "thoughtSignature": "EqsCCqgC_ZEqEE1Ycyme9N8_zCp65BmshQ8XpkBoeN2FN6NV1hwu40PUxHWOqRCUFtQh-_-_u5C5geB-qByAn7z7MVCbE3Oix0TDPGD9BCDTyPh5w7RXqk3_qASUz9K569UBRgKt5c8YIfXB1LK4WuWTfRRX4ll3tYN66AG8vt1KxsbyHz7F3748zmnb0Hj-Ip2uVSuDX07P3AWs9qFxIGC-dJk23mw5V2YbRojFtCw_HrTGV1FB1EZ1_XJITTW8v2nixOTt5NGPxK7W28Sj_PavSTjHf0YbKXYyY4iTfwoFbDdjx6Nveg3I9QsTv0LGRq1s4HQ1W7fjHTzhxQyZDSWR5PlircYZJjJThKSKxOVJUgmbOaDeIvfoETOSebZfZJD6fkGbtL-vmuR82Sg="}, {"text": ""}], "role": "model"}, {"parts": [{"functionResponse": {"id": "0231m4vc", "name": "get_weather", "response": {"celsius": 4}}}], "role": "user"}], "systemInstruction": {"parts": [{"text": "You report the weather. Today is 2027-01-02."}], "role": "user"}, "tools": [{"functionDeclarations": [{"description": "The temperature in a city now.", "name": "get_weather", "parameters_json_schema": {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}}]}], "generationConfig": {"thinkingConfig": {"include_thoughts": true, "thinking_level": "LOW"}}}'
    headers:
      content-type:
      - application/json
    method: POST
    uri: http://127.0.0.1:41047/v1/models/gemini-3.8-flash:streamGenerateContent?alt=sse
  response:
    body:
      string: "data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"Yes, it is 4 °C in Oslo. (A synthetic reply, not\"}],\"role\":\"model\"},\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":82,\"candidatesTokenCount\":12,\"totalTokenCount\":94,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":82}],\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"9i_8MMAfah1Li_GickBq7ds\"}\r\n\r\n\
        data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\" Gemini's.)\"}],\"role\":\"model\"},\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":82,\"candidatesTokenCount\":15,\"totalTokenCount\":97,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":82}],\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"9i_8MMAfah1Li_GickBq7ds\"}\r\n\r\n\
        data: {\"candidates\":[{\"content\":{\"parts\":[{\"text\":\"\",\"thoughtSignature\":\"EqsCCqgC20QnApEjbyyYEdMT3A5H4mOLJ/o32gUDXhvPkdKdB8uGJIzFJzCgvW1tZUuo+/+/5VB4VxHXmVzpqt9vsGQoEksfbIXOhePmTkx21LwTKC/HXPfIO7H+4yMG45K1VgOuajsMk4AcInN0TToykZNLTc3RDk4FbTDGjRjqJ6Tarw3c46s/DNeWPgcDoWMyy3RtOelzF7Eb2jvM20U89camwIKq8fby4NGH8/yx4gaF3YaMdWzrjyKHet0BI/rvrUixh+dl5Dxjp7JmPP1YksDkUxCog1pRbt0nCdd58CtAi0UKCNUVKhP2aYMSZfW7PWX4+9F6O0IPYSFWUCnmCb0OUKHusAtkHpddg2qHf618H9JUUadsqzQAe3fIKnKEBGUjFAoU2rUsZE4=\"}],\"role\":\"model\"},\"finishReason\":\"STOP\",\"index\":0}],\"usageMetadata\":{\"promptTokenCount\":82,\"candidatesTokenCount\":15,\"totalTokenCount\":97,\"promptTokensDetails\":[{\"modality\":\"TEXT\",\"tokenCount\":82}],\"serviceTier\":\"standard\"},\"modelVersion\":\"gemini-3.8-flash\",\"responseId\":\"9i_8MMAfah1Li_GickBq7ds\"}\r\n\r\n"
    gemini_mock:
      format: 1
    headers:
      content-type:
      - text/event-stream
    status:
      code: 200
      message: OK
version: 1
